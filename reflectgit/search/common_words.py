"""Words that turn up in any talk about any software.

A small store cannot tell from its own counts that `file` says less than `webhook`. The relevance
gate starts from this list, and the store's counts take over as it grows.
"""

# Stemmed, as the index has them: stemming them afresh would slow every recall.
STEMS = """
abl about abov across actual add after again against ago agre all allow almost along alreadi alwai
anoth answer anyone anyth anywai app appear appli approach area around ask assum avail avoid awai
back bad base basic becom befor begin behavior behind believ below best better between big bit both
branch break bring broken bug build call came cannot care case caus certain chang check choos class
clean clear close code come command comment commit common compar complet config consid contain
content context continu copi correct creat current dai data decid default defin delet depend describ
detail did differ directori doc document done down dure each earli easi edit either els empti end
enough ensur entir error etc even ever everi everyon everyth exact exampl exist expect explain extra
fact fail failur far featur feel few field figur file final find fine finish first fix folder follow
found full function further gener generat get git give given go goe gone good got great guess handl
happen hard help high hold idea implement import improv includ info inform input insid instead issu
item keep kind know larg last later latest lead least leav left less level like line list littl load
local log long look lot made main make mani matter maybe mean mention merg messag method mind miss
moment more most move much must name necessari need never new next nice non normal note noth now
number off ok okai old on onc onli open option order origin other otherwis out output over own part
pass path peopl per perhap pick place plan point possibl pr prefer present pretti previou probabl
problem process project proper provid pull push put question quick quit rather read readi real
realli reason recent refactor relat remov repo report rest result return review right run sai said
same save script second see seem seen send sens separ set setup sever short show side similar simpl
simpli sinc singl small solut solv someon someth sometim sound sourc specif start state statu step
still stop stuff suggest support suppos sure system take talk task tell test text thank thing think
though thought three through time todai togeth tool top tri true try turn two type under understand
unless until up updat upon us user usual valu version via view wai wait want well went whatev
whether while whole within without word work worth write wrong ye yeah yet
"""
# They number the steps of a list and the parts of a version.
MARKS = (*map(str, range(100)), *"abcdefghijklmnopqrstuvwxyz")
