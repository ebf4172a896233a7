function summed_area_contrast()
% Centre-surround contrast at three scales from an integral image.
h = 105; w = 140;
I = mod(floor((1:h)'/7)*5 + floor((1:w)/9)*3,16) + mod((1:h)'*(1:w),5);
S = zeros(h+1,w+1);
S(2:end,2:end) = cumsum(cumsum(I,1),2);
r = 10:h-9; c = 10:w-9;
best = zeros(numel(r),numel(c));
for k = [2 5 9]
    box = S(r+k+1,c+k+1) - S(r-k,c+k+1) - S(r+k+1,c-k) + S(r-k,c-k);
    best = max(best, abs(I(r,c) - box/(2*k+1)^2));
end
fprintf('%.4g %.4g\n', mean(best(:)), max(best(:)));
end
