function shallow_water_basin()
    % Advances linear shallow-water waves over a sloping bed on a staggered grid.
    ny = 43; nx = 58; dt = 0.08; g = 9.81;
    [X, Y] = meshgrid(1:nx, 1:ny);
    depth = 1 + X/nx;
    eta = 0.3*exp(-((X - 19).^2 + (Y - 24).^2)/22);
    u = zeros(ny, nx+1); v = zeros(ny+1, nx);
    for step = 1:37
        u(:, 2:end-1) = 0.998*u(:, 2:end-1) - g*dt*diff(eta, 1, 2);
        v(2:end-1, :) = 0.998*v(2:end-1, :) - g*dt*diff(eta, 1, 1);
        eta = eta - dt*depth.*(diff(u, 1, 2) + diff(v, 1, 1));
    end
    fprintf('%.4g %.4g %.4g\n', sum(eta(:).^2), max(eta(:)), sum(abs(u(:))));
end
