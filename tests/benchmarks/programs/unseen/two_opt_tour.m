function two_opt_tour()
    % Shortens a travelling-salesman tour by 2-opt segment reversals.
    n = 109;
    x = mod(37*(1:n)'.^2, 499); y = mod(211*(1:n)', 383);
    D = round(sqrt((x - x').^2 + (y - y').^2));
    tour = [1:n 1];
    improved = true; moves = 0;
    while improved
        improved = false;
        for i = 2:n-1
            for j = i+1:n
                gain = D(tour(i-1), tour(i)) + D(tour(j), tour(j+1)) ...
                    - D(tour(i-1), tour(j)) - D(tour(i), tour(j+1));
                if gain > 0
                    tour(i:j) = tour(j:-1:i);
                    improved = true;
                    moves = moves + 1;
                end
            end
        end
    end
    fprintf('%.4g %.4g\n', sum(D(sub2ind([n n], tour(1:n), tour(2:end)))), moves);
end
