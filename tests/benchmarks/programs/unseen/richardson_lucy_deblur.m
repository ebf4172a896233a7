function richardson_lucy_deblur()
    % Restores a blurred image by Richardson-Lucy deconvolution.
    [X, Y] = meshgrid(1:57, 1:43);
    truth = 0.1 + ((X - 25).^2 + (Y - 30).^2 < 90) + 0.6*(abs(X - 49) < 5 & abs(Y - 17) < 9);
    g = exp(-(-2:2).^2/2.5);
    psf = g'*g;
    psf = psf/sum(psf(:));
    seen = conv2(truth, psf, 'same');
    est = 0.5*ones(size(seen));
    for it = 1:4
        ratio = seen ./ (conv2(est, psf, 'same') + 1e-6);
        est = est .* conv2(ratio, psf(end:-1:1, end:-1:1), 'same');
    end
    fprintf('%.4g %.4g %.4g\n', sum(est(:)), max(est(:)), mean(abs(est(:) - truth(:))));
end
