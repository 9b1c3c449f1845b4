<job version="1" name="stencil" about="A weighted sum of each cell's neighbourhood in a grid.">
  <kernel src="stencil.cl"/>
  <kernel src="stencil.cu"/>
  <table name="grid" src="grid.csv" about="a matrix; beyond its edges the nearest cell is repeated"/>
  <table name="weights" src="weights.csv"
         about="a matrix of any size, laid unflipped with its middle on each cell"/>
  <range rows="grid.rows" columns="grid.columns" dimension="1"/>
  <in arg="grid" table="grid" width="grid.columns" halo="weights.rows - 1"/>
  <in arg="weights" table="weights" width="weights.columns" split="whole"/>
  <set arg="width" value="grid.columns"/>
  <set arg="weight_rows" value="weights.rows"/>
  <set arg="weight_columns" value="weights.columns"/>
  <out arg="sums" columns="grid.columns" about="a matrix of the grid's shape, with no header"/>
  <output header="no"/>
</job>
