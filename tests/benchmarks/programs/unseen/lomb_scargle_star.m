function lomb_scargle_star()
% Lomb-Scargle periodogram of an unevenly sampled light curve.
n = 140; nf = 170;
t = 0.3*(1:n) + 0.12*sin(1.7*(1:n));
y = sin(2*pi*0.43*t) + 0.4*cos(2*pi*0.86*t);
y = y - mean(y);
freq = linspace(0.05,1.2,nf); P = zeros(1,nf);
for k = 1:nf
    yc = 0; ys = 0; cc = 0; ss = 0; cs = 0;
    for i = 1:n
        c = cos(2*pi*freq(k)*t(i)); s = sin(2*pi*freq(k)*t(i));
        yc = yc + y(i)*c; ys = ys + y(i)*s;
        cc = cc + c*c; ss = ss + s*s; cs = cs + c*s;
    end
    P(k) = 0.5*(ss*yc^2 + cc*ys^2 - 2*cs*yc*ys)/(cc*ss - cs^2);
end
[peak,k] = max(P);
fprintf('%.4g %.4g %.4g\n', freq(k), peak, mean(P));
end
