function block_motion_search()
    % Estimates motion between two frames by exhaustive block matching.
    h = 56; w = 72; B = 8; R = 3;
    [X, Y] = meshgrid(1:w, 1:h);
    prev = mod(X.^2 + 3*Y.^2 + X.*Y, 251);
    curr = circshift(prev, [2 -1]) + mod(X + 2*Y, 5);
    total = 0; motion = 0;
    for r = 1:B:h
        for c = 1:B:w
            block = curr(r:r+B-1, c:c+B-1);
            best = inf; shift = 0;
            for dy = -R:R
                for dx = -R:R
                    if r+dy < 1 || c+dx < 1 || r+dy+B-1 > h || c+dx+B-1 > w
                        continue
                    end
                    sad = sum(sum(abs(block - prev(r+dy:r+dy+B-1, c+dx:c+dx+B-1))));
                    if sad < best
                        best = sad;
                        shift = hypot(dx, dy);
                    end
                end
            end
            total = total + best;
            motion = motion + shift;
        end
    end
    fprintf('%.4g %.4g\n', total, motion);
end
