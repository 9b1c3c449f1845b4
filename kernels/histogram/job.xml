<job version="1" name="histogram" about="How many values fall in each of some equal bins.">
  <kernel src="histogram.cl"/>
  <kernel src="histogram.cu"/>
  <table name="data" src="data.csv" about="its first column is counted, or that of --column value=HEADER"/>
  <in arg="value" column="#1" width="1"/>
  <set arg="bins" value="10" about="how many bins"/>
  <set arg="low" value="0" about="where the first bin starts"/>
  <set arg="high" value="1" above="low"
       about="where the last bin ends, which alone includes its end"/>
  <out arg="count" size="bins" reduce="sum"
       about="a row for each bin; missing values, and those outside, are not counted"/>
</job>
