<job version="1" name="monte-carlo" about="The prices of Asian call options, from random paths.">
  <kernel src="monte-carlo.cl"/>
  <kernel src="monte-carlo.cu"/>
  <table name="options" src="options.csv"
         about="spot, strike, years, rate and volatility; the last two a year, with 0.05 for 5%"/>
  <in arg="spot" width="1"/>
  <in arg="strike" width="1"/>
  <in arg="years" width="1"/>
  <in arg="rate" width="1"/>
  <in arg="volatility" width="1"/>
  <set arg="paths" value="100000" above="0" about="how many paths to draw for each option"/>
  <set arg="steps" value="12" above="0"
       about="how many evenly spaced prices are averaged; 1 is a European option"/>
  <set arg="seed" value="0" about="with the row and the path, it fixes every random number"/>
  <out arg="call" about="the mean discounted payoff"/>
  <out arg="error" rtol="1e-3" about="the standard error of that mean"/>
  <split check="no"/>
</job>
