function polyphase_resampler(n, taps)
    %#matile args 5231, 21
    % Resamples a signal by 5/3 with a windowed-sinc polyphase filter.
    up = 5; down = 3; len = up*taps;
    k = (0:len-1) - (len - 1)/2 + 0.25;
    h = sin(pi*k/up) ./ (pi*k/up) .* (0.54 + 0.46*cos(2*pi*k/len));
    x = sin(0.043*(1:n)) + 0.4*cos(0.61*(1:n));
    m = floor(n*up/down);
    y = zeros(1, m);
    for i = 1:m
        pos = (i - 1)*down;
        phase = mod(pos, up);
        base = floor(pos/up) + 1;
        acc = 0;
        for j = 0:min(taps, base)-1
            acc = acc + h(phase + j*up + 1)*x(base - j);
        end
        y(i) = acc;
    end
    fprintf('%.4g %.4g %.4g\n', sum(y.^2), max(y), mean(abs(y)));
end
