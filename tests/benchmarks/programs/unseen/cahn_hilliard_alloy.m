function cahn_hilliard_alloy()
% Spinodal decomposition of a binary alloy on a periodic grid.
n = 50; dt = 0.02;
[X,Y] = meshgrid(2*pi*(0:n-1)/n);
c = 0.1 + 0.2*sin(5*X).*cos(4*Y) + 0.1*cos(3*X + 7*Y);
for step = 1:35
    mu = c.^3 - c - 0.5*laplacian(c);
    c = c + dt*laplacian(mu);
end
fprintf('%.4g %.4g\n', std(c(:)), mean(0.25*(c(:).^2 - 1).^2));
end

function L = laplacian(u)
L = circshift(u,1,1) + circshift(u,-1,1) + circshift(u,1,2) + circshift(u,-1,2) - 4*u;
end
