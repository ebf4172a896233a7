function document_tfidf_search()
% TF-IDF cosine search over documents stored as compressed sparse rows.
docs = 700; vocab = 450; queries = 15;
len = 5 + mod((1:docs).^2,29);
ptr = [1, 1 + cumsum(len)];
term = zeros(1,ptr(end)-1); tf = zeros(1,ptr(end)-1); df = zeros(1,vocab);
for d = 1:docs
    for k = ptr(d):ptr(d+1)-1
        term(k) = 1 + mod(d*d + 7*(k-ptr(d)),vocab);
        tf(k) = 1 + mod(k*d,4);
        df(term(k)) = df(term(k)) + 1;
    end
end
idf = log(docs./(1 + df));
best = zeros(1,queries); score = zeros(1,docs);
for q = 1:queries
    query = double(mod((1:vocab)*q,37) < 3);
    for d = 1:docs
        s = 0; nrm = 0;
        for k = ptr(d):ptr(d+1)-1
            w = tf(k)*idf(term(k));
            s = s + w*query(term(k));
            nrm = nrm + w^2;
        end
        score(d) = s/sqrt(nrm);
    end
    best(q) = max(score)/norm(query);
end
fprintf('%.4g %.4g\n', mean(best), max(best));
end
