function lattice_boltzmann_channel
% D2Q9 lattice Boltzmann decay of a shear wave in a periodic channel.
nx = 36; ny = 21; steps = 12; tau = 0.8;
cx = [0 1 0 -1 0 1 -1 -1 1];
cy = [0 0 1 0 -1 1 1 -1 -1];
w = [4/9 1/9 1/9 1/9 1/9 1/36 1/36 1/36 1/36];
[x, y] = meshgrid(1:nx, 1:ny);
ux = 0.08 * sin(2*pi*y/ny);
uy = 0.02 * cos(2*pi*x/nx);
rho = ones(ny, nx);
f = zeros(ny, nx, 9);
for k = 1:9
    f(:,:,k) = w(k) * (1 + 3*(cx(k)*ux + cy(k)*uy));
end
for t = 1:steps
    usq = ux.^2 + uy.^2;
    for k = 1:9
        cu = 3 * (cx(k)*ux + cy(k)*uy);
        feq = w(k) * rho .* (1 + cu + 0.5*cu.^2 - 1.5*usq);
        f(:,:,k) = circshift(f(:,:,k) + (feq - f(:,:,k))/tau, [cy(k), cx(k)]);
    end
    rho = sum(f, 3);
    ux = (f(:,:,2) + f(:,:,6) + f(:,:,9) - f(:,:,4) - f(:,:,7) - f(:,:,8)) ./ rho;
    uy = (f(:,:,3) + f(:,:,6) + f(:,:,7) - f(:,:,5) - f(:,:,8) - f(:,:,9)) ./ rho;
end
fprintf('%.4g %.4g\n', 0.5*sum(sum(rho .* (ux.^2 + uy.^2))), max(ux(:)));
end
