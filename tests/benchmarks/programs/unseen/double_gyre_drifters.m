function double_gyre_drifters()
% Midpoint advection of ocean drifters in a time-periodic double gyre.
[X,Y] = meshgrid(linspace(0.1,1.9,25),linspace(0.1,0.9,14));
x = X(:); y = Y(:); dt = 0.1;
for k = 0:24
    [u,v] = current(x,y,k*dt);
    [u,v] = current(x + dt/2*u,y + dt/2*v,(k+0.5)*dt);
    x = x + dt*u; y = y + dt*v;
end
fprintf('%.4g %.4g\n', mean(x), mean(sqrt((x-X(:)).^2 + (y-Y(:)).^2)));
end

function [u,v] = current(x,y,t)
a = 0.25*sin(2*pi*t/10);
f = a*x.^2 + (1-2*a)*x;
u = -0.1*pi*sin(pi*f).*cos(pi*y);
v = 0.1*pi*cos(pi*f).*sin(pi*y).*(2*a*x + 1 - 2*a);
end
