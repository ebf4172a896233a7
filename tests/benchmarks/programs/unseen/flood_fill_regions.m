function flood_fill_regions()
    % Labels connected regions of a binary map with a breadth-first queue.
    h = 117; w = 139;
    [X, Y] = meshgrid(1:w, 1:h);
    land = mod(floor(X/3).^2 + 5*floor(Y/4).^2 + floor(X/3).*floor(Y/4), 23) < 12;
    label = zeros(h, w); queue = zeros(h*w, 2);
    dr = [-1 1 0 0]; dc = [0 0 -1 1];
    count = 0; largest = 0;
    for c = 1:w
        for r = 1:h
            if land(r, c) && label(r, c) == 0
                count = count + 1;
                label(r, c) = count;
                queue(1, :) = [r c];
                head = 1; tail = 1;
                while head <= tail
                    for k = 1:4
                        i = queue(head, 1) + dr(k); j = queue(head, 2) + dc(k);
                        if i >= 1 && i <= h && j >= 1 && j <= w && land(i, j) && label(i, j) == 0
                            label(i, j) = count;
                            tail = tail + 1;
                            queue(tail, :) = [i j];
                        end
                    end
                    head = head + 1;
                end
                largest = max(largest, tail);
            end
        end
    end
    fprintf('%.4g %.4g %.4g\n', count, largest, sum(label(:)));
end
