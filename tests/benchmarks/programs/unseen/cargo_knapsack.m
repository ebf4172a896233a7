function cargo_knapsack(items, capacity)
    %#matile args 57, 871
    % Solves a 0/1 knapsack by dynamic programming and traces the chosen items.
    weight = 7 + mod(37*(1:items), 61);
    value = 11 + mod(53*(1:items), 97);
    best = zeros(items + 1, capacity + 1);
    for i = 1:items
        for c = 0:capacity
            if weight(i) <= c
                best(i+1, c+1) = max(best(i, c+1), best(i, c+1-weight(i)) + value(i));
            else
                best(i+1, c+1) = best(i, c+1);
            end
        end
    end
    c = capacity; taken = 0;
    for i = items:-1:1
        if best(i+1, c+1) ~= best(i, c+1)
            taken = taken + 1;
            c = c - weight(i);
        end
    end
    fprintf('%.4g %.4g %.4g\n', best(end, end), taken, capacity - c);
end
