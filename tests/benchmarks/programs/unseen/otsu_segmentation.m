function otsu_segmentation(rows, cols)
    %#matile args 79, 107
    % Converts a colour image to grey and segments it at Otsu's threshold.
    [X, Y] = meshgrid(1:cols, 1:rows);
    spots = mod(X, 41) < 17 & mod(Y, 29) < 15;
    rgb = cat(3, mod(3*X + Y, 70) + 150*spots, mod(X.*Y, 83) + 120*spots, mod(X + 7*Y, 190));
    grey = floor((77*rgb(:, :, 1) + 150*rgb(:, :, 2) + 29*rgb(:, :, 3))/256);
    p = accumarray(grey(:) + 1, 1, [256 1]) / numel(grey);
    w = cumsum(p);
    mu = cumsum(p .* (0:255)');
    between = (mu(end)*w - mu).^2 ./ (w.*(1 - w) + 1e-4);
    [score, level] = max(between);
    mask = grey >= level;
    fprintf('%.4g %.4g %.4g\n', score, nnz(mask), mean(grey(mask)));
end
