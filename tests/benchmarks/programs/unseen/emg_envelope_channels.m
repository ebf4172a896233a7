function emg_envelope_channels(samples, channels)
%#matile args 1500, 12
% High-pass, rectify and smooth EMG channels, then measure co-activation.
t = (0:samples-1)'/1000;
emg = sin(2*pi*t*(60 + 7*(1:channels))).*(1 + sin(2*pi*t*(1:channels)/4)) + 0.4;
h = 0.54 - 0.46*cos(2*pi*(0:24)/24); h = h/sum(h);
hp = filter([0.94 -0.94],[1 -0.88],emg);
env = filter(h,1,abs(hp));
co = min(env,[],2)./(max(env,[],2) + 1e-3);
fprintf('%.4g %.4g %.4g\n', mean(env(:)), max(env(:)), mean(co));
end
