<job version="1" name="mandelbrot" about="A picture of the Mandelbrot set, as escape times.">
  <kernel src="mandelbrot.cl"/>
  <kernel src="mandelbrot.cu" options="--fmad=false"/>
  <range rows="height" columns="width" dimension="1"/>
  <set arg="width" value="32" about="the picture's columns"/>
  <set arg="height" value="24" about="its rows"/>
  <set arg="x" value="-0.5" about="the real part of its centre"/>
  <set arg="y" value="0" about="the imaginary part, which is greatest in the first row"/>
  <set arg="span" value="3" above="0" about="its width in the plane; pixels are square"/>
  <set arg="limit" value="256" above="0" about="the most iterations"/>
  <out arg="iterations" columns="width"
       about="a matrix with no header: the steps until |z| passed 2, or the limit"/>
  <split check="no"/>
  <output header="no"/>
</job>
