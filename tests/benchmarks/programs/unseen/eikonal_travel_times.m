function eikonal_travel_times
% Seismic first-arrival times by fast sweeping in four directions.
nz = 55; nx = 95; h = 0.1;
[x, z] = meshgrid(1:nx, 1:nz);
slow = 1 ./ (1.5 + 0.04*z + 0.4*sin(x/9) .* cos(z/7));
T = 1000 * ones(nz, nx);
T(2, 20) = 0;
for pass = 1:2
    T = sweep(T, slow*h, 2:nz-1, 2:nx-1);
    T = sweep(T, slow*h, nz-1:-1:2, 2:nx-1);
    T = sweep(T, slow*h, nz-1:-1:2, nx-1:-1:2);
    T = sweep(T, slow*h, 2:nz-1, nx-1:-1:2);
end
inner = T(2:end-1, 2:end-1);
fprintf('%.4g %.4g\n', mean(inner(:)), max(inner(:)));
end

function T = sweep(T, cost, rows, cols)
for j = cols
    for i = rows
        a = min(T(i-1,j), T(i+1,j));
        b = min(T(i,j-1), T(i,j+1));
        c = cost(i,j);
        if abs(a - b) >= c
            t = min(a, b) + c;
        else
            t = (a + b + sqrt(2*c^2 - (a - b)^2)) / 2;
        end
        T(i,j) = min(T(i,j), t);
    end
end
end
