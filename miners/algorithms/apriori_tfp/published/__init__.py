"""Apriori-TFP's counting as Coenen and Leng describe it.

ptree     the P-tree, built one record at a time, and its table
counting  a pass of the table through the T-tree, and ETFP
"""
