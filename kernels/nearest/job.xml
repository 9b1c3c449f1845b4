<job version="1" name="nearest" about="Each query's k nearest neighbours among a set of points.">
  <kernel src="nearest.cl"/>
  <kernel src="nearest.cu"/>
  <table name="queries" src="queries.csv" about="a row for each query; every column is a coordinate"/>
  <table name="points" src="points.csv" columns="queries.columns"
         about="the points to search, with the same columns in the same order"/>
  <in arg="queries" table="queries" width="points.columns"/>
  <in arg="points" table="points" width="points.columns" split="whole"/>
  <set arg="count" value="points.rows"/>
  <set arg="dimensions" value="points.columns"/>
  <set arg="k" value="1" about="how many neighbours to find"/>
  <out arg="index" columns="k"
       about="their rows in the points, from 0 and nearest first; -1 if there are too few"/>
  <out arg="distance" columns="k" about="their Euclidean distances"/>
  <split check="no"/>
</job>
