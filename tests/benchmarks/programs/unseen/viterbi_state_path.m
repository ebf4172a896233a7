function viterbi_state_path()
    % Decodes the most likely state path of a Gaussian hidden Markov model.
    S = 27; T = 263;
    A = exp(-abs((1:S)' - (1:S))/1.7);
    logA = log(A ./ sum(A, 2));
    obs = 14 + 10*sin((1:T)/19) + 2*sin(1.9*(1:T));
    score = zeros(S, T); from = zeros(S, T);
    score(:, 1) = -0.3*(obs(1) - (1:S)').^2;
    for t = 2:T
        for s = 1:S
            [v, from(s, t)] = max(score(:, t-1) + logA(:, s));
            score(s, t) = v - 0.3*(obs(t) - s)^2;
        end
    end
    states = zeros(1, T);
    [logp, states(T)] = max(score(:, T));
    for t = T:-1:2
        states(t-1) = from(states(t), t);
    end
    fprintf('%.4g %.4g\n', logp, mean(states));
end
