function ssim_quality_map()
% Structural similarity between a test image and a blurred, banded copy.
[X,Y] = meshgrid(1:84,1:63);
A = 0.5 + 0.25*sin(X/3).*cos(Y/5) + 0.2*((X-40).^2 + (Y-30).^2 < 300);
B = conv2(A,ones(3)/9,'same') + 0.04*sin(1.3*Y);
g = exp(-(-3:3).^2/4.5); w = g'*g; w = w/sum(w(:));
ma = conv2(A,w,'valid'); mb = conv2(B,w,'valid');
va = conv2(A.^2,w,'valid') - ma.^2;
vb = conv2(B.^2,w,'valid') - mb.^2;
cab = conv2(A.*B,w,'valid') - ma.*mb;
S = (2*ma.*mb + 1e-4).*(2*cab + 9e-4)./((ma.^2 + mb.^2 + 1e-4).*(va + vb + 9e-4));
fprintf('%.4g %.4g\n', mean(S(:)), mean((A(:)-B(:)).^2));
end
