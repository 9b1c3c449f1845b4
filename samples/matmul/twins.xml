<job version="1" name="product">
  <kernel src="matmul.cl"/>
  <kernel src="matmul.cu"/>
  <table name="a" src="a.csv" header="no"/>
  <table name="b" src="b.csv" header="no"/>
  <range rows="a.rows" columns="b.columns"/>
  <in arg="a" table="a"/>
  <in arg="b" table="b" split="whole"/>
  <set arg="inner" value="a.columns"/>
  <set arg="width" value="b.columns"/>
  <out arg="c" columns="b.columns"/>
  <output header="no"/>
</job>
