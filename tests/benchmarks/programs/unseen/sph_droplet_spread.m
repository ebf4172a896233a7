function sph_droplet_spread(n, steps)
%#matile args 130, 7
% Smoothed-particle hydrodynamics of a two-dimensional droplet in a harmonic trap.
k = (1:n)';
x = sqrt(k/n).*cos(2.4*k); y = sqrt(k/n).*sin(2.4*k);
vx = zeros(n,1); vy = zeros(n,1); rho = zeros(n,1);
h = 0.35; dt = 0.02; w0 = 4/(pi*h^8*n);
for s = 1:steps
    for i = 1:n
        rho(i) = 0;
        for j = 1:n
            q = h^2 - (x(i)-x(j))^2 - (y(i)-y(j))^2;
            if q > 0
                rho(i) = rho(i) + w0*q^3;
            end
        end
    end
    for i = 1:n
        ax = -x(i); ay = -y(i);
        for j = 1:n
            dx = x(i)-x(j); dy = y(i)-y(j);
            q = h^2 - dx^2 - dy^2;
            if q > 0
                f = 6*w0*q^2*(1/rho(i) + 1/rho(j));
                ax = ax + f*dx; ay = ay + f*dy;
            end
        end
        vx(i) = vx(i) + dt*ax; vy(i) = vy(i) + dt*ay;
    end
    x = x + dt*vx; y = y + dt*vy;
end
fprintf('%.4g %.4g\n', mean(rho), mean(vx.^2 + vy.^2));
end
