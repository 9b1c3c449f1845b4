<!-- Does naive Bayes know who will deliver better than the rating does? Compare auc_bayes with
     auc_rating. Slow hosts hold a task for longer, so they lose more, and the rating says something.
     How often a host fails or errs is its own matter, and only its history shows that. -->
<scenario version="1" hosts="100" pace="10" join="2m" settle="2m" duration="12h" checkpoints="0">
  <churn power_cuts="0"/>
  <devices speed="loguniform(0.25,8)" run_mean="1.2" run_sigma="0.2" down="uniform(3m,10m)"
           availability="uniform(0.5,1)" error="exponential(0.05)"/>
  <application name="work" rows="1000000" task_rows="1" row_cost="300" known="1"/>
</scenario>
