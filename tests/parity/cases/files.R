# Reading text tables.

## column names are repaired
names(read.csv(text = "a b,a.b,1x,_x,.1,if,NA,é²,a,a,a.1,x%,,,weight (kg)\n1,2,3,4,5,6,7,8,9,10,11,12,13,14,15"))
names(read.csv(text = "a b,a b,1x\n1,2,3", check.names = FALSE))
names(read.table(text = "1 2 3\n4 5 6"))

## types and missing values
d <- read.csv(text = "x,g,l,p,n\n1e3,None,T,True,\n,,FALSE,False,NA\n-Inf,NA,,True,\nNaN,null,TRUE,True,")
d$x
d$g
d$l
d$p
d$n
read.csv(text = "x,y\n1,-99\n?,2", na.strings = c("?", "-99"))
read.csv(text = "x,y,z\n1,2,3\n4,5", fill = TRUE)

## rows, separators and comments
read.csv2(text = "x;y\n1,5;2\n3;4,25")
read.delim(text = "a title\nx\ty\n1\t2\n3\t4\n5\t6", skip = 1, nrows = 2)
read.table(text = "# note\nx   y\nu 1 2 # first\n\n  v 3 4")
read.csv(text = "id,x,y\nu,1,2\nv,3,4", row.names = "id")
read.csv(text = ",x,y\nu,1,2\nv,3,4", row.names = 1)
read.csv(text = "1,2\n3,4", header = FALSE, col.names = c("a", "b"))
read.csv(text = "g,x\n\"a, \"\"b\"\"\",1\n\"two\nlines\",2")$g
read.csv(text = "g,x\n a ,1\nb,2", strip.white = FALSE)$g
