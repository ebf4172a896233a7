function frechet_track_distance(n, m)
%#matile args 310, 265
% Discrete Frechet distance between two GPS tracks.
s = linspace(0,1,n); t = linspace(0,1,m).^1.2;
px = 10*s; py = sin(9*s);
qx = 10*t + 0.1*sin(20*t); qy = sin(9*t) + 0.3*sin(14*t);
F = zeros(n,m);
for i = 1:n
    for j = 1:m
        d = sqrt((px(i)-qx(j))^2 + (py(i)-qy(j))^2);
        if i == 1 && j == 1
            F(i,j) = d;
        elseif i == 1
            F(i,j) = max(F(i,j-1),d);
        elseif j == 1
            F(i,j) = max(F(i-1,j),d);
        else
            F(i,j) = max(min([F(i-1,j),F(i-1,j-1),F(i,j-1)]),d);
        end
    end
end
fprintf('%.4g %.4g\n', F(n,m), mean(F(:)));
end
