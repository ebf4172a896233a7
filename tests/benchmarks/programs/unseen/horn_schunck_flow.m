function horn_schunck_flow
% Dense optical flow between two frames by Horn-Schunck iteration.
h = 42; w = 58; iters = 15; alpha = 0.2;
[x, y] = meshgrid(1:w, 1:h);
A = sin(x/4) .* cos(y/5);
B = sin((x - 0.6)/4) .* cos((y - 0.3)/5);
Ix = conv2((A + B)/2, [1 0 -1]/2, 'same');
Iy = conv2((A + B)/2, [1; 0; -1]/2, 'same');
It = B - A;
avg = [1 2 1; 2 0 2; 1 2 1] / 12;
u = zeros(h, w); v = zeros(h, w);
for k = 1:iters
    ub = conv2(u, avg, 'same');
    vb = conv2(v, avg, 'same');
    r = (Ix.*ub + Iy.*vb + It) ./ (alpha^2 + Ix.^2 + Iy.^2);
    u = ub - Ix.*r;
    v = vb - Iy.*r;
end
fprintf('%.4g %.4g\n', mean(u(:)), mean(v(:)));
end
