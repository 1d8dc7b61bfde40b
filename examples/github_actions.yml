# A starting point for running boresight every night on GitHub Actions. The tests do not run it.
# A runner starts empty, so the cache carries the store. `requirements.txt` is yours, and names boresight.
# After status 2 the store's newest run is an earlier night's, so the report is published only after 0 or 1.
name: boresight
on:
  schedule: [{ cron: "30 2 * * *" }]
  workflow_dispatch:
concurrency: boresight
jobs:
  run:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with: { python-version: "3.12" }
      - run: pip install -r requirements.txt
      - uses: actions/cache/restore@v6
        with:
          path: results
          key: store-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: store-
      - id: night
        run: |
          status=0
          boresight run --summary out/summary.json --junit out/junit.xml || status=$?
          echo "status=$status" >> "$GITHUB_OUTPUT"
          exit "$status"
      - if: always() && (steps.night.outputs.status == '0' || steps.night.outputs.status == '1')
        uses: actions/cache/save@v6
        with:
          path: results
          key: store-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always() && (steps.night.outputs.status == '0' || steps.night.outputs.status == '1')
        run: boresight report --markdown >> "$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v7
        with: { name: boresight, path: out }
