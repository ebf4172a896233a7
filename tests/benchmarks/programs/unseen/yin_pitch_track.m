function yin_pitch_track
% Frame-by-frame pitch from the cumulative-mean normalised difference function.
fs = 8000; win = 200; hop = 120; maxlag = 90; nframes = 27;
t = (0:(nframes-1)*hop + win + maxlag)' / fs;
phase = 2*pi*(130*t + 60*t.^2);
x = sin(phase) + 0.5*sin(2*phase + 1) + 0.25*sin(3*phase);
f0 = zeros(nframes, 1);
depth = zeros(nframes, 1);
for f = 1:nframes
    start = (f-1) * hop;
    d = zeros(maxlag, 1);
    for lag = 1:maxlag
        for n = 1:win
            d(lag) = d(lag) + (x(start+n) - x(start+n+lag))^2;
        end
    end
    dn = d .* (1:maxlag)' ./ cumsum(d);
    [depth(f), best] = min(dn);
    f0(f) = fs / best;
end
fprintf('%.4g %.4g %.4g\n', mean(f0), max(f0), mean(depth));
end
