function magnetic_mirror_orbits
% Boris push of independent ions in a magnetic mirror field.
n = 300; steps = 60; dt = 0.15; L = 4;
pitch = linspace(0.2, 1.5, n)';
r = [0.3*cos(40*pitch), 0.3*sin(40*pitch), zeros(n, 1)];
v = [sin(pitch), zeros(n, 1), cos(pitch)];
for s = 1:steps
    B = [-r(:,1).*r(:,3), -r(:,2).*r(:,3), L^2 + r(:,3).^2] / L^2;
    t = B * dt / 2;
    vp = v + rowcross(v, t);
    v = v + rowcross(vp, 2*t ./ (1 + sum(t.^2, 2)));
    r = r + dt * v;
end
fprintf('%.4g %.4g %.4g\n', mean(r(:,3)), mean(v(:,3).^2), mean(v(:,3) < 0));
end

function c = rowcross(a, b)
c = [a(:,2).*b(:,3) - a(:,3).*b(:,2), a(:,3).*b(:,1) - a(:,1).*b(:,3), a(:,1).*b(:,2) - a(:,2).*b(:,1)];
end
