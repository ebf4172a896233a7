function ct_back_projection
% Filtered back-projection of the analytic sinogram of two discs.
n = 50; nangles = 36; ndet = 75;
theta = (0:nangles-1) * pi / nangles;
mid = (ndet + 1) / 2;
s = (1:ndet)' - mid;
sino = 2*sqrt(max(18.5^2 - (s - 2*cos(theta)).^2, 0)) + sqrt(max(5.5^2 - (s - 7*sin(theta)).^2, 0));
ramp = -2 ./ (pi^2 * (4*(-20:20)'.^2 - 1));
img = zeros(n, n);
for a = 1:nangles
    q = conv(sino(:,a), ramp, 'same');
    c = cos(theta(a)); sn = sin(theta(a));
    for ix = 1:n
        for iy = 1:n
            pos = (ix - (n+1)/2)*c + (iy - (n+1)/2)*sn + mid;
            k = floor(pos);
            img(iy,ix) = img(iy,ix) + q(k) + (pos - k)*(q(k+1) - q(k));
        end
    end
end
img = img * pi / nangles;
fprintf('%.4g %.4g\n', mean(img(:)), max(img(:)));
end
