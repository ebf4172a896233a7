function ecg_qrs_energy(nleads, nsamples)
%#matile args 12, 1800
% Pan-Tompkins filter chain on every ECG lead, with beats counted by threshold crossing.
t = (0:nsamples-1)' / 200;
beat = exp(-((mod(t, 0.83) - 0.4) / 0.015).^2);
ecg = beat * (0.6 + 0.1*(1:nleads)) + 0.2*sin(2*pi*0.3*t + (1:nleads)) + 0.05*sin(2*pi*50*t);
low = filter([1:6, 5:-1:1] / 36, 1, ecg);
band = filter([1 -1], [1 -0.9], low);
slope = filter([2 1 0 -1 -2] / 8, 1, band);
energy = filter(ones(1, 30) / 30, 1, slope.^2);
above = energy > 0.4 * max(energy);
beats = sum(diff(above) > 0);
fprintf('%.4g %.4g %.4g\n', mean(beats), max(energy(:)), sum(energy(:)));
end
