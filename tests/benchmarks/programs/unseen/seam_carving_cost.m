function seam_carving_cost
% Narrows a picture by repeatedly removing its cheapest vertical seam.
h = 75; w = 110; seams = 7;
[x, y] = meshgrid(1:w, 1:h);
I = mod(x.*x + 3*x.*y + 7*y, 41) + 4*floor(x/9) + 60*((x - 50).^2 + (y - 35).^2 < 400);
total = 0;
for s = 1:seams
    M = abs(I - I(:, [2:w, w-1])) + abs(I - I([2:h, h-1], :));
    for i = 2:h
        up = M(i-1,:);
        M(i,:) = M(i,:) + min(up, min([Inf, up(1:end-1)], [up(2:end), Inf]));
    end
    [cost, j] = min(M(h,:));
    total = total + cost;
    for i = h:-1:1
        I(i, j:w-1) = I(i, j+1:w);
        if i > 1
            lo = max(j-1, 1);
            [~, k] = min(M(i-1, lo:min(j+1, w)));
            j = lo + k - 1;
        end
    end
    w = w - 1;
    I = I(:, 1:w);
end
fprintf('%.4g %.4g\n', total, mean(I(:)));
end
