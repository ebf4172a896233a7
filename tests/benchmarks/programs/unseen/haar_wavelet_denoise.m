function haar_wavelet_denoise()
    % Denoises multichannel records by soft-thresholding Haar wavelet details.
    n = 1184; channels = 19;
    t = (1:n)';
    clean = sin(t*(1:channels)/410) + (t > 517);
    W = clean + 0.15*sin(t*(2.1 + 0.04*(1:channels)));
    len = n;
    for level = 1:4
        a = (W(1:2:len, :) + W(2:2:len, :))/sqrt(2);
        d = (W(1:2:len, :) - W(2:2:len, :))/sqrt(2);
        W(1:len, :) = [a; sign(d).*max(abs(d) - 0.2, 0)];
        len = len/2;
    end
    for level = 1:4
        a = W(1:len, :); d = W(len+1:2*len, :);
        len = 2*len;
        W(1:2:len, :) = (a + d)/sqrt(2);
        W(2:2:len, :) = (a - d)/sqrt(2);
    end
    fprintf('%.4g %.4g\n', mean(W(:)), sqrt(mean((W(:) - clean(:)).^2)));
end
