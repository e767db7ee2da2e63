# Snakemake holds the only DAG. This stage calls it every time, since only it knows when, say, the FFHQ folder changed.
stages:
  snakemake:
    cmd: snakemake --cores all all
    always_changed: true
    params:
      - params.yaml:
    outs:
      - results/runs:
          persist: true
      - results/figures
      - results/notebooks
      - results/provenance
      - results/report.html
      - results/claims.csv
      - results/claims.md
      - results/claims.tex
      - results/correlations.csv
      - results/directions.json
      - results/feature_stats.csv
      - results/smile_curves.csv
      - results/table2.csv
      - results/table2.md
      - results/table2.tex
      - results/table3.csv
      - results/table3.md
      - results/table3.tex
      - results/table3_edits.csv
      - results/table3_faces.csv
      - results/table3_features.csv
      - results/table3_single.csv
      - results/table3_single.md
      - results/table3_single.tex
      - results/table3_single_edits.csv
      - results/table3_single_faces.csv
      - results/table3_single_features.csv
      - results/training.csv
    metrics:
      - results/metrics.json

plots:
  - results/smile_curves.csv:
      x: accuracy
      y: id_score
      template: scatter
      title: Smile accuracy against identity
  - results/table3_edits.csv:
      x: target
      y: after
      template: scatter
      title: Target against achieved value
  - results/training.csv:
      x: step
      y: semantic
      template: scatter
      title: Semantic loss during training
  - results/figures
