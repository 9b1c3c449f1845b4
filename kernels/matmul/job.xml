<job version="1" name="matmul" about="The product of two matrices.">
  <kernel src="matmul.cl"/>
  <kernel src="matmul.cu"/>
  <table name="a" src="a.csv" about="the left matrix"/>
  <table name="b" src="b.csv" rows="a.columns"
         about="the right matrix, with a row for each column of the left"/>
  <range rows="a.rows" columns="b.columns" dimension="1"/>
  <in arg="a" table="a" width="a.columns"/>
  <in arg="b" table="b" width="b.columns" split="whole"/>
  <set arg="inner" value="a.columns"/>
  <set arg="width" value="b.columns"/>
  <out arg="c" columns="b.columns" about="the product, with no header"/>
  <split check="no"/>
  <output header="no"/>
</job>
