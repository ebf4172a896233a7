function sor_plate_potential(ny, nx)
    %#matile args 47, 61
    % Relaxes the potential on a charged plate by successive over-relaxation.
    V = zeros(ny, nx);
    V(1, :) = sin(pi*(0:nx-1)/(nx-1));
    rho = zeros(ny, nx);
    rho(round(ny/2), round(nx/3)) = 2;
    omega = 1.7;
    for sweep = 1:45
        change = 0;
        for j = 2:nx-1
            for i = 2:ny-1
                d = 0.25*(V(i-1, j) + V(i+1, j) + V(i, j-1) + V(i, j+1) + rho(i, j)) - V(i, j);
                V(i, j) = V(i, j) + omega*d;
                change = max(change, abs(d));
            end
        end
        if change < 1e-5
            break
        end
    end
    fprintf('%.4g %.4g\n', sum(V(:)), max(V(:)));
end
