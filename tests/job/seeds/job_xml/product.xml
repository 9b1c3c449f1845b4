<job version="1" name="product">
  <kernel src="matmul.cl" entry="matmul" options="-DTILE=16 -cl-mad-enable"/>
  <kernel src="matmul.cu"/>
  <table name="a" src="a.csv" header="no" delimiter="&#9;"/>
  <table name="b" src="b.bin" format="bytes"/>
  <range rows="a.rows" columns="(b.rows + 1) / 2" dimension="1" local="16,16"/>
  <in arg="a" table="a" columns="#1..#4" halo="2"/>
  <in arg="b" table="b" split="whole"/>
  <set arg="k" value="a.columns"/>
  <scratch arg="t" count="256"/>
  <out arg="c" size="16" columns="4" reduce="max" src="c.csv"/>
  <split together="id" rows="32"/>
  <verify policy="off"/>
  <output header="no" keep="all"/>
</job>
