function bayer_demosaic(rows, cols)
%#matile args 150, 200
% Edge-directed green and bilinear red/blue interpolation of an RGGB mosaic.
raw = mod((1:rows)'*3 + (1:cols)*5,97) + mod((1:rows)'*(1:cols),31);
rgb = zeros(rows,cols,3);
for r = 2:rows-1
    for c = 2:cols-1
        h = (raw(r,c-1) + raw(r,c+1))/2;
        v = (raw(r-1,c) + raw(r+1,c))/2;
        if mod(r+c,2) == 0
            d = (raw(r-1,c-1) + raw(r-1,c+1) + raw(r+1,c-1) + raw(r+1,c+1))/4;
            if abs(raw(r,c-1)-raw(r,c+1)) < abs(raw(r-1,c)-raw(r+1,c))
                g = h;
            else
                g = v;
            end
            if mod(r,2) == 1
                rgb(r,c,:) = [raw(r,c) g d];
            else
                rgb(r,c,:) = [d g raw(r,c)];
            end
        elseif mod(r,2) == 1
            rgb(r,c,:) = [h raw(r,c) v];
        else
            rgb(r,c,:) = [v raw(r,c) h];
        end
    end
end
luma = 0.299*rgb(:,:,1) + 0.587*rgb(:,:,2) + 0.114*rgb(:,:,3);
fprintf('%.4g %.4g\n', mean(mean(luma)), max(luma(:)));
end
