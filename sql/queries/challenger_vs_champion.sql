-- Each model against the champion on the primary metric, in the newest run: challenger minus champion, with
-- its 95% interval. It takes a champion in the config.
with pairs as (
    select comparisons.*, model_a = runs.champion as flipped
    from latest.comparisons as comparisons
    join latest.runs as runs on comparisons.metric = runs.primary_metric and runs.champion in (model_a, model_b)
    where segment = 'all'
)

select
    dataset,
    metric,
    if(flipped, model_b, model_a) as challenger,
    if(flipped, model_a, model_b) as champion,
    if(flipped, -pairs.difference, pairs.difference) as difference,
    if(flipped, -pairs.high, pairs.low) as low,
    if(flipped, -pairs.low, pairs.high) as high,
    p_adjusted,
    n
from pairs
order by dataset, challenger
