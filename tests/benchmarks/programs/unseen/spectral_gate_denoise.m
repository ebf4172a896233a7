function spectral_gate_denoise()
% Spectral subtraction of a hummed tone in noise with overlap-add resynthesis.
N = 128; hop = 64; frames = 45;
t = (0:(frames+1)*hop-1)';
clean = sin(0.21*t).*(1 + 0.5*sin(0.004*t));
x = clean + 0.6*(mod(mod(t.^2,1009)*37,1009)/1009 - 0.5);
w = 0.5 - 0.5*cos(2*pi*(0:N-1)'/N);
y = zeros(size(x));
for f = 1:frames
    idx = (f-1)*hop + (1:N);
    S = fft(x(idx).*w);
    gain = max(1 - 2.5./(abs(S) + 1e-6), 0.05);
    y(idx) = y(idx) + real(ifft(gain.*S));
end
fprintf('%.4g %.4g\n', sqrt(mean(y.^2)), 10*log10(sum(clean.^2)/sum((y-clean).^2)));
end
