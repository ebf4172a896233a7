function boids_flocking(n, steps)
%#matile args 110, 14
% Flocking by cohesion, alignment and separation within a sensing radius.
k = (1:n)';
x = sqrt(k) .* cos(2.4*k); y = sqrt(k) .* sin(2.4*k);
vx = 0.5 + cos(0.7*k); vy = sin(1.3*k);
R2 = 12; dt = 0.1;
for t = 1:steps
    ax = zeros(n, 1); ay = zeros(n, 1);
    for i = 1:n
        for j = 1:n
            dx = x(j) - x(i); dy = y(j) - y(i);
            d2 = dx^2 + dy^2;
            if j ~= i && d2 < R2
                wgt = 1 - d2/R2;
                pull = 0.05 - 0.3/(d2 + 0.1);
                ax(i) = ax(i) + wgt*(pull*dx + 0.2*(vx(j) - vx(i)));
                ay(i) = ay(i) + wgt*(pull*dy + 0.2*(vy(j) - vy(i)));
            end
        end
    end
    vx = vx + dt*ax; vy = vy + dt*ay;
    x = x + dt*vx; y = y + dt*vy;
end
speed = sqrt(vx.^2 + vy.^2);
fprintf('%.4g %.4g %.4g\n', mean(vx ./ speed), mean(speed), std(x));
end
