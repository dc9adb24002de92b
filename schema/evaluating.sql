-- Completes an evaluation's tables, and lays them out for reading.

UPDATE superfamily_accuracy SET description = known.description
FROM superfamilies AS known
WHERE known.superfamily = superfamily_accuracy.superfamily;

CREATE MACRO three(figure) AS round(figure, 3);

CREATE VIEW shown_accuracy AS
SELECT
    method, three(auc_fold) AS auc_fold, three(auc_superfamily) AS auc_superfamily, round(percentile, 1) AS percentile,
    three(acc1) AS acc1, three(acc3) AS acc3
FROM accuracy;

CREATE VIEW shown_sensitivity AS
SELECT
    three(sensitivity_family) AS family, three(sensitivity_superfamily) AS superfamily, three(sensitivity_fold) AS fold
FROM accuracy
WHERE method = 'search';

CREATE VIEW shown_recall AS
SELECT prefilter, share, three(superfamily) AS superfamily, three(fold) AS fold FROM prefilter_recall;

CREATE VIEW shown_calibration AS
SELECT evalue, round(false_hits, 4) AS false_hits FROM calibration;

CREATE VIEW shown_superfamilies AS
SELECT
    superfamily, members, method, tested, round(integrity, 2) AS integrity, round(acc1, 2) AS acc1,
    round(acc3, 2) AS acc3, description
FROM superfamily_accuracy
ORDER BY members DESC, superfamily, rowid;
