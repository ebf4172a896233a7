function chirp_pulse_compression()
    % Matched-filters radar pulses with FFTs and integrates their power.
    n = 512; pulses = 13; len = 75;
    t = (0:len-1)';
    ref = exp(1i*pi*0.6*(t - len/2).^2/len);
    rx = 0.2*sin((1:n)' * (0.3 + 0.11*(1:pulses)));
    rx = complex(rx, zeros(n, pulses));
    rx(131:130+len, :) = rx(131:130+len, :) + ref*exp(0.4i*(1:pulses));
    rx(290:289+len, :) = rx(290:289+len, :) + 0.45*ref*exp(-0.9i*(1:pulses));
    H = conj(fft([ref; zeros(n - len, 1)]));
    y = ifft(fft(rx) .* H);
    power = mean(abs(y).^2, 2);
    [peak, bin] = max(power);
    fprintf('%.4g %.4g %.4g\n', peak, bin, mean(power));
end
