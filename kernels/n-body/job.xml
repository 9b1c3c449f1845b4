<job version="1" name="n-body" about="The force of gravity on each body from all the others.">
  <kernel src="n-body.cl"/>
  <kernel src="n-body.cu"/>
  <table name="bodies" src="bodies.csv" about="a row for each body, with x, y, z and mass"/>
  <in arg="bodies" table="bodies" columns="x,y,z,mass" width="4" split="whole"/>
  <set arg="gravity" value="1" about="the gravitational constant; 6.6743e-11 in SI units"/>
  <set arg="softening" value="0" about="a length whose square is added to each squared distance"/>
  <out arg="fx" about="the force along x"/>
  <out arg="fy" about="the force along y"/>
  <out arg="fz" about="the force along z"/>
  <split check="no"/>
</job>
