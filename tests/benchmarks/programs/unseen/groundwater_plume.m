function groundwater_plume(nx, ny)
%#matile args 70, 45
% Upwind advection, dispersion and decay of a pollutant in an aquifer.
steps = 50; D = 0.08; decay = 0.002;
C = zeros(ny, nx);
for t = 1:steps
    C(round(ny/2), 8) = C(round(ny/2), 8) + 5;
    Cn = C;
    for i = 2:ny-1
        u = 0.2 + 0.25 * i / ny;
        for j = 2:nx-1
            lap = C(i-1,j) + C(i+1,j) + C(i,j-1) + C(i,j+1) - 4*C(i,j);
            Cn(i,j) = C(i,j) + D*lap - u*(C(i,j) - C(i,j-1)) - decay*C(i,j);
        end
    end
    C = Cn;
end
mass = sum(C(:));
fprintf('%.4g %.4g %.4g\n', mass, max(C(:)), sum(C, 1) * (1:nx)' / mass);
end
