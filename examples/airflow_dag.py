"""A starting point for running boresight every night on Airflow 3. The tests do not run it.

The macro gives the last day that had ended when the run was due.
Airflow retries any status but 0, which is harmless here. One active run keeps the dates in order,
for the checks that look at earlier nights.
"""

import pendulum
from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG
from airflow.timetables.trigger import CronTriggerTimetable

ZONE = "UTC"  # the config's timezone


def day_before(moment):
    return pendulum.instance(moment).in_timezone(ZONE).date().subtract(days=1)


with DAG(
    "boresight",
    schedule=CronTriggerTimetable("30 2 * * *", timezone=ZONE),
    start_date=pendulum.datetime(2024, 3, 1, tz=ZONE),
    catchup=False,
    max_active_runs=1,
    user_defined_macros={"day_before": day_before},
):
    BashOperator(
        task_id="run",
        bash_command=".venv/bin/boresight run --date $DAY --summary summaries/$DAY.json",
        env={"DAY": "{{ day_before(dag_run.run_after) }}"},
        append_env=True,
        cwd="/srv/cats",
        retries=1,
    )
