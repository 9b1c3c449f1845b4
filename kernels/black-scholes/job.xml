<job version="1" name="black-scholes" about="The prices of European options, by Black and Scholes.">
  <kernel src="black-scholes.cl"/>
  <kernel src="black-scholes.cu"/>
  <table name="options" src="options.csv"
         about="spot, strike, years, rate and volatility; the last two a year, with 0.05 for 5%"/>
  <in arg="spot" width="1"/>
  <in arg="strike" width="1"/>
  <in arg="years" width="1"/>
  <in arg="rate" width="1"/>
  <in arg="volatility" width="1"/>
  <out arg="call" about="the price of the call"/>
  <out arg="put" about="the price of the put"/>
</job>
