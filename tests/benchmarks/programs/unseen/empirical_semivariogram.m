function empirical_semivariogram()
% Semivariogram of soil samples, with pairs binned by separation.
n = 420; bins = 18; width = 30;
k = 1:n;
x = mod(k*379,997); y = mod(k.^2,811);
z = sin(x/130) + cos(y/90) + 0.2*sin(k);
count = zeros(1,bins); total = zeros(1,bins);
for i = 1:n-1
    for j = i+1:n
        b = floor(sqrt((x(i)-x(j))^2 + (y(i)-y(j))^2 + 0.5)/width) + 1;
        if b <= bins
            count(b) = count(b) + 1;
            total(b) = total(b) + (z(i)-z(j))^2;
        end
    end
end
g = total./(2*max(count,1));
fprintf('%.4g %.4g %.4g\n', g(1), max(g), sum(count));
end
