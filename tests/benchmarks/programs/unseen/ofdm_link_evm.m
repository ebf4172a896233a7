function ofdm_link_evm
% OFDM symbols through a multipath channel, equalised, with the error vector magnitude.
N = 128; cp = 12; nsym = 45;
k = (1:N)' * (1:nsym) + (1:N)'.^2;
X = (2*mod(floor(k/3), 4) - 3) + 1i*(2*mod(floor(k/7), 4) - 3);
x = ifft(X);
tx = reshape([x(end-cp+1:end, :); x], [], 1);
h = [1, 0.4i, -0.2, 0, 0.1 + 0.1i];
n = (1:numel(tx))';
rx = filter(h, 1, tx) + 0.04 * exp(2i*pi*mod(n.*mod(n, 89), 251)/251);
rx = reshape(rx, N + cp, nsym);
Y = fft(rx(cp+1:end, :)) ./ fft(h.', N);
evm = sqrt(mean(abs(Y(:) - X(:)).^2) / mean(abs(X(:)).^2));
papr = max(abs(x).^2) ./ mean(abs(x).^2);
fprintf('%.4g %.4g\n', 100*evm, mean(10*log10(papr)));
end
